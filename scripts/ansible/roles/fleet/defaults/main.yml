# On the control machine. A relative path starts where ansible-playbook was run.
fleet_manifest: manifest.yaml
fleet_include_dir: teams
fleet_binaries: "{{ fleet_own_binaries }}"
fleet_logs: gathered

# On each host.
fleet_host: "{{ inventory_hostname }}"
fleet_bin_dir: /usr/local/bin
fleet_dir: /opt/fleet
fleet_manifest_mode: "0644"

# How far back to gather, as for fleet log --since. Empty means all there is.
fleet_since: ""

# For stop, resume and status: names or globs, with spaces between them, and the reason.
fleet_roles: ""
fleet_message: ""
