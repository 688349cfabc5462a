# Every host is tried, whatever becomes of the others.
- name: Check the variables
  ansible.builtin.import_tasks: variables.yml

- name: Check that roles are named
  ansible.builtin.assert:
    that: fleet_role_list | length > 0 or fleet_command == 'status'
    fail_msg: name the roles with -e fleet_roles=NAME,NAME
    quiet: true
  run_once: true

- name: Run fleet {{ fleet_command }}
  ansible.builtin.shell:
    cmd: >-
      {{ (fleet_bin_dir ~ '/fleet') | quote }} {{ fleet_command }} --manifest {{ (fleet_dir ~ '/manifest.yaml') | quote }}
      --host {{ fleet_host | quote }} {{ '--message ' ~ fleet_message | quote if fleet_message and fleet_command != 'status' else '' }}
      -- {{ fleet_role_list | map('quote') | join(' ') }}
  register: fleet_result
  ignore_unreachable: true
  check_mode: "{{ ansible_check_mode and fleet_command != 'status' }}"
  changed_when: fleet_result.stdout is search('History entry')
  failed_when: false

- name: Note how it went
  ansible.builtin.set_fact:
    # A role need not be on every host, so that complaint alone fails none.
    fleet_outcome: >-
      {{ 'unreachable' if fleet_result.unreachable | default(false)
      else 'done' if fleet_result.rc | default(0) == 0
      else 'absent' if fleet_result.rc == 2 and fleet_result.stderr_lines | reject('search', 'no role matches|hint: ') | list == []
      else 'failed' }}

- name: Show what fleet said
  ansible.builtin.debug:
    msg: "{{ fleet_result.stdout_lines | default([]) + fleet_result.stderr_lines | default([fleet_result.msg | default('')]) }}"

- name: Name the hosts on which it did not work
  ansible.builtin.fail:
    msg: >-
      fleet {{ fleet_command }}: not reached: {{ fleet_by_outcome.unreachable | default(['none']) | join(', ') }};
      failed: {{ fleet_by_outcome.failed | default(['none']) | join(', ') }};
      without such a role: {{ fleet_by_outcome.absent | default(['none']) | join(', ') }}
  vars:
    fleet_by_outcome: >-
      {%- set found = {} -%}
      {%- for host in ansible_play_hosts_all -%}
      {%- set _ = found.setdefault(hostvars[host].fleet_outcome | default('failed'), []).append(host) -%}
      {%- endfor -%}
      {{ found }}
  when: "'unreachable' in fleet_by_outcome or 'failed' in fleet_by_outcome or 'done' not in fleet_by_outcome"
  run_once: true
