# The host's fleet reads the logs. Fetching the files themselves would follow a
# symlink, or hang on a FIFO, that a role's user had left in its log folder.
- name: Check the variables
  ansible.builtin.import_tasks: variables.yml

- name: Make the folder for the logs, which can hold secrets
  ansible.builtin.command:
    argv: [mkdir, -p, -m, "0700", --, "{{ fleet_logs_path }}"]
    expand_argument_vars: "{{ fleet_expand_vars }}"
  delegate_to: localhost
  vars:
    ansible_become: false
  run_once: true
  changed_when: false

- name: Fetch the log and the records of runs
  when: not ansible_check_mode
  block:
    - name: Make a file for the log
      ansible.builtin.tempfile:
        prefix: fleet-log-
      register: fleet_export
      changed_when: false

    - name: Merge the logs of the host's roles
      ansible.builtin.shell:
        cmd: >-
          {{ (fleet_bin_dir ~ '/fleet') | quote }} log --json --manifest {{ (fleet_dir ~ '/manifest.yaml') | quote }}
          {{ '--since ' ~ fleet_since | string | quote if fleet_since else '' }}
          >{{ fleet_export.path | quote }};
          status=$?; cksum <{{ fleet_export.path | quote }}; exit $status
      register: fleet_log
      changed_when: false
      # The logs that could be read are worth having, so the host fails only below.
      failed_when: false

    # Named for its content, a copy never replaces one that holds other records.
    - name: Copy it to the control machine
      ansible.builtin.fetch:
        src: "{{ fleet_export.path }}"
        dest: "{{ fleet_logs_path }}/{{ inventory_hostname }}/{{ fleet_log.stdout | regex_findall('[0-9]+') | join('-') }}.jsonl"
        flat: true
      when: fleet_log.stdout is match('[0-9]+ +[1-9]')

    # The log has been copied, so its file can be used again. A list without runs gets no checksum.
    - name: List the runs of the host's roles
      ansible.builtin.shell:
        cmd: >-
          {{ (fleet_bin_dir ~ '/fleet') | quote }} runs --json --manifest {{ (fleet_dir ~ '/manifest.yaml') | quote }}
          {{ '--since ' ~ fleet_since | string | quote if fleet_since else '' }}
          >{{ fleet_export.path | quote }};
          status=$?; grep -q '"id"' {{ fleet_export.path | quote }} && cksum <{{ fleet_export.path | quote }}; exit $status
      register: fleet_runs
      changed_when: false
      failed_when: false

    - name: Copy the list to the control machine
      ansible.builtin.fetch:
        src: "{{ fleet_export.path }}"
        dest: "{{ fleet_logs_path }}/{{ inventory_hostname }}/runs-{{ fleet_runs.stdout | regex_findall('[0-9]+') | join('-') }}.json"
        flat: true
      when: fleet_runs.stdout is match('[0-9]+ +[1-9]')

    - name: Show what fleet could not read
      ansible.builtin.debug:
        msg: "{{ fleet_log.stderr_lines + fleet_runs.stderr_lines }}"
      when: (fleet_log.stderr ~ fleet_runs.stderr) | length > 0 or fleet_log.rc != 0 or fleet_runs.rc != 0
      failed_when: fleet_log.rc != 0 or fleet_runs.rc != 0
  always:
    - name: Remove the file
      ansible.builtin.file:
        path: "{{ fleet_export.path }}"
        state: absent
      when: fleet_export.path is defined
      changed_when: false
      diff: false
