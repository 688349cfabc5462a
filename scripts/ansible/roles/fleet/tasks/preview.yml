# Nothing has been replaced yet, so a broken manifest, or a program for the wrong platform,
# leaves the host as it was. A mistake in an included file still gives an answer.
- name: Check that the new fleet reads the new manifest
  ansible.builtin.command:
    argv: ["{{ fleet_staged_programs }}/fleet", show, --json, --can=EnterPlanMode, "--manifest={{ fleet_staged.folder }}/manifest.yaml"]
    expand_argument_vars: "{{ fleet_expand_vars }}"
  register: fleet_read
  check_mode: false
  changed_when: false
  failed_when: fleet_read.stdout is not match('{')

- name: Ask fleet what would change
  ansible.builtin.command:
    argv:
      - "{{ fleet_staged_programs }}/fleet"
      - diff
      - --json={{ item.json }}
      - --manifest={{ fleet_staged.manifest }}
      - --staged={{ fleet_staged.folder }}
      - --host={{ fleet_host }}
      - --hook={{ fleet_hook }}
    chdir: "{{ fleet_staged.manifest | dirname }}"
    expand_argument_vars: "{{ fleet_expand_vars }}"
  loop:
    - {json: "false", wanted: "{{ ansible_check_mode or ansible_diff_mode }}"}
    - {json: "true", wanted: "{{ ansible_check_mode }}"}
  loop_control:
    label: --json={{ item.json }}
  register: fleet_diffs
  when: item.wanted | bool
  check_mode: false
  changed_when: false
  failed_when: false

- name: Show fleet's diff
  ansible.builtin.debug:
    msg: "{{ fleet_diff.stdout_lines + fleet_diff.stderr_lines | reject('search', fleet_not_installed_yet) | list }}"
  vars:
    fleet_diff: "{{ fleet_diffs.results[0] }}"
    fleet_not_installed_yet: "the hook {{ fleet_bin_dir | regex_escape }}/fleet-hook is missing|hint: install fleet-hook|belongs to the manifest {{ fleet_dir | regex_escape }}/*manifest.yaml|hint: take the role out of one"
  when: fleet_diff is not skipped
  # Not diff --exit-code, which also reports a role that left and that no sync would touch.
  changed_when: >-
    (fleet_diffs.results[1].stdout | default('{"roles": []}', true) | from_json).roles
    | selectattr('action', 'in', fleet_writing_actions) | list | length > 0
  # Outside check mode, a role that fails must not keep the others from being synced.
  failed_when: ansible_check_mode and fleet_diff.rc != 0
