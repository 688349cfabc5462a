# Fetches each host's log, for fleet log --from. See docs/guides/many-hosts.md.
- name: Gather the logs of every host
  hosts: "{{ fleet_hosts | default('all') }}"
  gather_facts: false
  tasks:
    - name: Gather the log
      ansible.builtin.import_role:
        name: fleet
        tasks_from: gather
