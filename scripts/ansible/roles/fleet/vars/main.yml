fleet_architectures: {x86_64: amd64, aarch64: arm64}
fleet_platform: >-
  {{ ansible_facts.system | lower }}_{{ fleet_architectures[ansible_facts.architecture] | default(ansible_facts.architecture) }}

# Left to itself, Ansible would look for a relative path inside this role.
fleet_manifest_path: "{{ fleet_manifest | expanduser | realpath }}"
fleet_binaries_path: "{{ fleet_binaries | expanduser | realpath }}"
fleet_logs_path: "{{ fleet_logs | expanduser | realpath }}"

# The hook that the installed fleet will register. A staged one would name its own neighbour.
fleet_hook: >-
  {{ (lookup('ansible.builtin.file', fleet_manifest_path) | from_yaml).options.hook | default(fleet_bin_dir ~ '/fleet-hook') }}

# The actions in fleet's JSON that change a role.
fleet_writing_actions: [create, update]
