# Installs fleet and the manifest on each host, and syncs its roles. See docs/guides/many-hosts.md.
- name: Lock down the roles of every host
  hosts: "{{ fleet_hosts | default('all') }}"
  gather_facts: false
  serial: "{{ fleet_batches | default([1, '25%']) }}"
  roles:
    - fleet
  post_tasks:
    # any_errors_fatal would cut the batch's other hosts off, perhaps between install and sync.
    - name: Start no later batch after a failure
      ansible.builtin.meta: end_play
      when: ansible_play_hosts | length < ansible_play_hosts_all | length

- name: Report the mistakes in included files
  hosts: "{{ fleet_hosts | default('all') }}"
  gather_facts: false
  tasks:
    - name: Fail now that every host has the other teams' changes
      ansible.builtin.fail:
        msg: "{{ fleet_read.stderr_lines }}"
      when: fleet_read.rc | default(0) != 0
