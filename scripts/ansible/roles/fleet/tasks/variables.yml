# Ansible reads -e "fleet_roles=a b" as fleet_roles=a, and puts the rest in _raw_params.
- name: Check that no value was cut at a space
  ansible.builtin.assert:
    that: _raw_params is not defined
    fail_msg: >-
      A value after -e ends at the first space, so this would be ignored: {{ _raw_params | default('') }}.
      Put commas between roles, as in -e fleet_roles=a,b, and quote other text once more,
      as in -e "fleet_message='some words'".
    quiet: true
