# Stops roles on every host, and names the hosts that it could not reach. See docs/guides/many-hosts.md.
- name: Stop roles on every host
  hosts: "{{ fleet_hosts | default('all') }}"
  gather_facts: false
  tasks:
    - name: Run the command
      ansible.builtin.import_role:
        name: fleet
        tasks_from: operate
      vars:
        fleet_command: stop
