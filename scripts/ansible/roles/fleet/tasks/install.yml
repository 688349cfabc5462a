# Only the sync reports "changed", so that the word always means a role's policy.
- name: Make the folders that are missing
  ansible.builtin.shell:
    cmd: umask 022 && mkdir -p -- {{ fleet_bin_dir | quote }} {{ fleet_dir | quote }}
  changed_when: false

# The folder is replaced whole, so that a file which was deleted goes too.
- name: Install the included files
  ansible.builtin.shell:
    cmd: >-
      cd {{ fleet_dir | quote }} && name={{ fleet_include_dir | quote }} && staged={{ fleet_staged.folder | quote }} &&
      { [ ! -e "$name" ] || mv -- "$name" "$staged/replaced"; } && mv -- "$staged/$name" "$name"
  when: fleet_has_include | bool
  changed_when: false

# Each is replaced by a rename, so a running role never meets half a hook.
- name: Install the programs and the manifest
  ansible.builtin.copy:
    remote_src: true
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "{{ item.mode }}"
  loop:
    - {src: "{{ fleet_staged.folder }}/fleet-hook", dest: "{{ fleet_bin_dir }}/fleet-hook", mode: "0755"}
    - {src: "{{ fleet_staged.folder }}/fleet", dest: "{{ fleet_bin_dir }}/fleet", mode: "0755"}
    - {src: "{{ fleet_staged.manifest }}", dest: "{{ fleet_dir }}/manifest.yaml", mode: "{{ fleet_manifest_mode }}"}
  loop_control:
    label: "{{ item.dest }}"
  diff: false
  changed_when: false

- name: Sync the roles
  ansible.builtin.command:
    argv: ["{{ fleet_bin_dir }}/fleet", sync, --json, "--manifest={{ fleet_dir }}/manifest.yaml", "--host={{ fleet_host }}"]
    expand_argument_vars: "{{ fleet_expand_vars }}"
  register: fleet_sync
  # A sync that stops before it has a plan prints none.
  changed_when: >-
    (fleet_sync.stdout | default('{"roles": []}', true) | from_json).roles
    | selectattr('action', 'in', fleet_writing_actions) | list | length > 0
  # One team's mistake must not keep the other teams' changes from the later batches.
  failed_when: >-
    fleet_sync.rc != 0 and (fleet_read.rc == 0 or fleet_sync.stdout == '' or fleet_sync.stderr is search('not synced: '))

- name: Show fleet's warnings
  ansible.builtin.debug:
    msg: "{{ fleet_sync.stderr_lines }}"
  when: fleet_sync.stderr_lines | length > 0

- name: Show the roles that left the manifest, which stay as they are
  ansible.builtin.debug:
    msg: "{{ (fleet_sync.stdout | from_json).left }}"
  when: (fleet_sync.stdout | from_json).left | length > 0
