# Run by scripts/release, which sets the FLEET_ variables and writes bin/completions and bin/share.
version: 2
project_name: fleet

snapshot:
  version_template: "{{ .Env.FLEET_VERSION }}"

builds:
  - &program
    id: fleet
    main: ./cmd/fleet
    binary: fleet
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X fleet/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      # The playbook wants both programs of a platform in one folder.
      post:
        - mkdir -p dist/{{ .Os }}_{{ .Arch }}
        - ln "{{ .Path }}" dist/{{ .Os }}_{{ .Arch }}/
  - <<: *program
    id: fleet-hook
    main: ./cmd/fleet-hook
    binary: fleet-hook

archives:
  - formats: [tar.gz]
    name_template: "fleet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    # Root's tar would otherwise give the hook to whoever has the builder's user ID.
    builds_info: {owner: root, group: root}
    files:
      # The checkout's own modes follow the umask of whoever cloned it.
      - {src: "bin/completions/*", dst: completions, strip_parent: true, info: &text {owner: root, group: root, mode: 0644}}
      - {src: bin/share, dst: ., info: *text}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: "{{ .Env.FLEET_MAINTAINER }}"
    description: Keep unattended Claude Code roles locked down from one manifest
    section: admin
    # Only a confined role needs them.
    recommends: [bubblewrap, socat]
    bindir: /usr/bin
    contents:
      - {src: "bin/completions/fleet.bash", dst: /usr/share/bash-completion/completions/fleet, file_info: *text}
      - {src: "bin/completions/_fleet", dst: /usr/share/zsh/vendor-completions/_fleet, file_info: *text}
      - {src: "bin/completions/fleet.fish", dst: /usr/share/fish/vendor_completions.d/fleet.fish, file_info: *text}
      # With a slash at the end of dst, all the files would land in one folder.
      - {src: bin/share, dst: /usr/share/doc/fleet, file_info: *text}
      # Manifests name this path in their first line.
      - {src: docs/manifest.schema.json, dst: /usr/share/doc/fleet/manifest.schema.json, file_info: *text}

checksum:
  name_template: checksums.txt
