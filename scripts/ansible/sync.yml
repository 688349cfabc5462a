# Installs fleet and the manifest on each host, and syncs its roles. See docs/hosts.md.
- name: Lock down the roles of every host
  hosts: "{{ fleet_hosts | default('all') }}"
  gather_facts: false
  serial: "{{ fleet_batches | default([1, '25%']) }}"
  any_errors_fatal: true
  roles:
    - fleet
