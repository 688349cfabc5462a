# A manifest's relative paths start at its folder, so the new one is staged in
# fleet_dir or, on a host that has none yet, in a folder beside where it will be.
- name: Stage the programs and the manifest, in check mode too
  check_mode: false
  diff: false # The manifest can hold secrets, which fleet's own diff leaves out.
  block:
    - name: Look for fleet's folder
      ansible.builtin.stat:
        path: "{{ item }}"
        follow: true
      loop: ["{{ fleet_dir }}", "{{ fleet_dir | regex_replace('/+$', '') | dirname }}"]
      register: fleet_folders

    - name: Make a staging folder
      ansible.builtin.tempfile:
        state: directory
        prefix: .fleet-staging-
        path: "{{ fleet_folders.results | selectattr('stat.exists') | map(attribute='item') | first | default(omit) }}"
      register: fleet_staging
      changed_when: false

    - name: Note what is staged
      ansible.builtin.set_fact:
        fleet_staged:
          folder: "{{ fleet_staging.path }}"
          manifest: "{{ fleet_staging.path }}{{ '.yaml' if fleet_folders.results[0].stat.exists else '/manifest.yaml' }}"
        fleet_sources: "{{ lookup('fleet_sources', fleet_manifest_path) }}"

    - name: Upload
      ansible.builtin.copy:
        src: "{{ item.src }}"
        dest: "{{ item.dest }}"
        mode: "{{ item.mode }}"
      loop:
        - {src: "{{ fleet_binaries_path }}/fleet", dest: "{{ fleet_staged_programs }}/", mode: "0700"}
        - {src: "{{ fleet_binaries_path }}/fleet-hook", dest: "{{ fleet_staged_programs }}/", mode: "0700"}
        - {src: "{{ fleet_manifest_path }}", dest: "{{ fleet_staged.manifest }}", mode: "0600"}
        - {src: "{{ fleet_manifest_path }}", dest: "{{ fleet_staged.folder }}/manifest.yaml", mode: "0600"}
      loop_control:
        label: "{{ item.src }}"
      changed_when: false

    - name: Upload the included files
      ansible.builtin.copy:
        src: "{{ fleet_include_path }}/"
        dest: "{{ fleet_staged.folder }}/{{ fleet_include_dir }}/"
        mode: "{{ fleet_manifest_mode }}"
        directory_mode: "0755"
      when: fleet_has_include | bool
      changed_when: false

    # One archive keeps the run bits, and takes one task however many files there are.
    - name: Upload the instructions, skills, agents and commands
      ansible.builtin.shell:
        cmd: umask 022 && base64 --decode | tar -x -m -o -f - -C {{ fleet_staged.folder | quote }}
        stdin: "{{ fleet_sources.archive }}"
      when: fleet_sources.paths | length > 0
      changed_when: false
