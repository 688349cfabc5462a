- name: Check the variables
  ansible.builtin.import_tasks: variables.yml

- name: Check the folders' names
  ansible.builtin.assert:
    that: [fleet_dir is abs, fleet_bin_dir is abs, "'$' not in fleet_dir ~ fleet_bin_dir"]
    fail_msg: fleet_dir and fleet_bin_dir must be absolute paths with no $, which only some of Ansible's modules expand
    quiet: true

- name: Check the name of the folder of included files
  ansible.builtin.assert:
    that: fleet_include_dir is match('[A-Za-z0-9_-][A-Za-z0-9_.-]*$') and fleet_include_dir != 'roles'
    fail_msg: fleet_include_dir must name a folder beside the manifest, other than roles
    quiet: true

- name: Learn the host's platform
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", platform]

- name: Try the new fleet and manifest, then install them
  block:
    - name: Stage
      ansible.builtin.import_tasks: stage.yml
    - name: Preview
      ansible.builtin.import_tasks: preview.yml
    - name: Install
      ansible.builtin.import_tasks: install.yml
      when: not ansible_check_mode
  always:
    - name: Remove what was staged
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ fleet_staged.values() | list if fleet_staged is defined else [] }}"
      check_mode: false
      changed_when: false
      diff: false
