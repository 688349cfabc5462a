# On the control machine. A relative path starts where ansible-playbook was run.
fleet_manifest: manifest.yaml
fleet_binaries: "{{ role_path }}/../../../../dist/{{ fleet_platform }}"
fleet_logs: gathered

# On each host.
fleet_host: "{{ inventory_hostname }}"
fleet_bin_dir: /usr/local/bin
fleet_dir: /opt/fleet
fleet_manifest_mode: "0644"

# How far back to gather, as for fleet log --since. Empty means all there is.
fleet_since: ""
