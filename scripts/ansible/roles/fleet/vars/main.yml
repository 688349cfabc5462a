fleet_architectures: {x86_64: amd64, aarch64: arm64}
fleet_platform: >-
  {{ ansible_facts.system | lower }}_{{ fleet_architectures[ansible_facts.architecture] | default(ansible_facts.architecture) }}

# The programs that came with these playbooks, in an archive, in the Debian package or in a clone.
fleet_top: "{{ (role_path ~ '/../../../..') | realpath }}"
fleet_own_binaries: >-
  {% if (fleet_top ~ '/fleet-hook') is file %}{{ fleet_top }}{%
  elif fleet_top.endswith('/share/doc/fleet') %}{{ fleet_top }}/../../../bin{%
  else %}{{ fleet_top }}/dist/{{ fleet_platform }}{% endif %}

# Left to itself, Ansible would look for a relative path inside this role.
fleet_manifest_path: "{{ fleet_manifest | expanduser | realpath }}"
fleet_binaries_path: "{{ fleet_binaries | expanduser | realpath }}"
fleet_logs_path: "{{ fleet_logs | expanduser | realpath }}"

# The programs are staged apart, so that no source's name can clash with theirs.
fleet_staged_programs: "{{ fleet_staged.folder }}/.fleet-programs"

# The hook that the installed fleet will register. A staged one would name its own neighbour.
# Ansible's YAML refuses some that fleet reads, so it parses only a manifest that may name one.
fleet_manifest_text: "{{ lookup('ansible.builtin.file', fleet_manifest_path) }}"
fleet_hook: >-
  {{ (fleet_manifest_text | from_yaml if fleet_manifest_text is search('\bhook\W? *:') else {}).options.hook
  | default(fleet_bin_dir ~ '/fleet-hook') }}

# The actions in fleet's JSON that change a role.
fleet_writing_actions: [create, update]

# Ansible before 2.16 has no such option, and always expands. That is why no path may hold a $.
fleet_expand_vars: "{{ false if ansible_version.full is version('2.16', '>=') else omit }}"

fleet_has_include: "{{ fleet_manifest_text is search('(?m)^\\W?include\\W? *:') }}"
fleet_include_path: "{{ fleet_manifest_path | dirname }}/{{ fleet_include_dir }}"

fleet_role_list: "{{ fleet_roles.replace(',', ' ').split() if fleet_roles is string else fleet_roles }}"
