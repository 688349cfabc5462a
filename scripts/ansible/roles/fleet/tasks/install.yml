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
      { [ ! -e "$name" ] || mv -- "$name" "$staged/.fleet-replaced"; } && mv -- "$staged/$name" "$name"
  when: fleet_has_include | bool
  changed_when: false

# A skill is replaced whole too. A source that is no longer staged went with the folder that holds it.
- name: Install the instructions, skills, agents and commands
  ansible.builtin.shell:
    cmd: |
      set -eu
      umask 022
      cd {{ fleet_dir | quote }}
      staged={{ fleet_staged.folder | quote }}
      count=0
      for source in {{ fleet_sources.paths | map('quote') | join(' ') }}; do
        [ -e "$staged/$source" ] || continue
        parent=$(dirname "./$source")
        above=$parent
        while [ "$above" != . ]; do
          if [ -L "$above" ]; then
            echo "$source is not installed, since $above is a link on this host. Replace it with a folder." >&2
            exit 1
          fi
          above=$(dirname "$above")
        done
        mkdir -p "$parent"
        count=$((count + 1))
        if [ -e "./$source" ]; then
          mv "./$source" "$staged/.fleet-replaced-$count"
        fi
        mv -f "$staged/$source" "./$source"
      done
  when: fleet_sources.paths | length > 0
  changed_when: false

# Each is replaced by a rename, so a running role never meets half a hook.
- name: Install the programs and the manifest
  ansible.builtin.copy:
    remote_src: true
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "{{ item.mode }}"
  loop:
    - {src: "{{ fleet_staged_programs }}/fleet-hook", dest: "{{ fleet_bin_dir }}/fleet-hook", mode: "0755"}
    - {src: "{{ fleet_staged_programs }}/fleet", dest: "{{ fleet_bin_dir }}/fleet", mode: "0755"}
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
