"""Packs the instructions, skills, agents and commands that a manifest names.

The control machine may have no fleet that it can run, so this reads the YAML itself. It judges
nothing: a source that cannot be packed is left out, and fleet then reports it on the host, with
its place in the manifest, before anything is installed.
"""

import base64
import glob
import io
import os
import tarfile

import yaml
from ansible.plugins.lookup import LookupBase

SOURCE_KEYS = {"instructions", "skills", "agents", "commands"}
# The user chooses the keys below these, so none of them names a source.
FREE_FORM_KEYS = {"settings", "vars", "servers", "actions", "secrets"}


class UnusableSource(Exception):
    """A source is missing, is a special file, loops, or leads out of the manifest's folder."""


def load(path):
    """Returns a YAML file with every scalar as text, or None if it cannot be read."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return yaml.load(file, Loader=yaml.BaseLoader)
    except (OSError, yaml.YAMLError):
        return None


def texts(value):
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def named_sources(node, seen):
    """Yields the paths that the layers below node name. An alias is visited once."""
    if not isinstance(node, (list, dict)) or id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, list):
        for item in node:
            yield from named_sources(item, seen)
        return
    for key, value in node.items():
        if key == "profiles" and isinstance(value, dict):
            for profile in value.values():
                yield from named_sources(profile, seen)
        elif key in SOURCE_KEYS:
            yield from texts(value)
        elif key not in FREE_FORM_KEYS:
            yield from named_sources(value, seen)


def documents(manifest):
    """Returns the manifest and the files that it includes."""
    top = load(manifest)
    if not isinstance(top, dict):
        return []
    folder = glob.escape(os.path.dirname(manifest))
    found = [top]
    for pattern in texts(top.get("include")):
        found.extend(load(path) for path in glob.glob(os.path.join(folder, pattern)))
    return found


def files_of(root, name, parents=()):
    """Returns the files of a source, by their names below root. Links are followed only inside root."""
    real = os.path.realpath(os.path.join(root, name))
    if not real.startswith(os.path.join(root, "")) or real in parents:
        raise UnusableSource(name)
    if os.path.isfile(real):
        return {name: real}
    if not os.path.isdir(real):
        raise UnusableSource(name)
    files = {}
    for child in os.listdir(real):
        files.update(files_of(root, os.path.join(name, child), parents + (real,)))
    return files


def source_files(root, name):
    """Like files_of, but a folder has to be a skill, since it is replaced whole on the host."""
    path = os.path.join(root, name)
    if os.path.isabs(name) or name.split(os.sep)[0] == os.pardir:
        raise UnusableSource(name)
    if os.path.isdir(path) and not os.path.isfile(os.path.join(path, "SKILL.md")):
        raise UnusableSource(name)
    return files_of(root, name)


def pack(files):
    """Returns a tar archive in base64. Of each file's mode and owner, only the run bit is kept."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, real in sorted(files.items()):
            status = os.stat(real)
            header = tarfile.TarInfo(name)
            header.size = status.st_size
            header.mode = 0o755 if status.st_mode & 0o111 else 0o644
            with open(real, "rb") as file:
                archive.addfile(header, file)
    return base64.b64encode(buffer.getvalue()).decode("ascii")


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **kwargs):
        manifest = terms[0]
        root = os.path.dirname(manifest)
        names = {os.path.normpath(name) for name in named_sources(documents(manifest), set())}
        paths = []
        files = {}
        for name in sorted(names):
            try:
                files.update(source_files(root, name))
            except UnusableSource:
                continue
            paths.append(name)
        return [{"paths": paths, "archive": pack(files)}]
