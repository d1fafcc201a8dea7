"""Unpacking zip and tar archives: whole or not at all, and never beyond the target folder."""

import errno
import lzma
import os
import platform
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import IO

from medgauge.utils.errors import DataError

MAX_BYTES = 500 * 10**9
MAX_MEMBERS = 5_000_000

_CHUNK = 2**20
_LONGEST_LINK = 4096
_LONGEST_TAR_HEADER = 2**20
_TAR_HEADERS = (
    *(tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK),
    *(tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE),
)
_ZIP64_END = re.compile(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07", re.DOTALL)
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, ValueError, RecursionError),
)


def unpack(archive: Path, target: Path) -> None:
    """Makes the folder `target`, unless it exists. Of several processes, one does the work."""
    if target.exists():
        return
    from filelock import FileLock

    lock = target.with_name(f".{target.name}.lock")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            if not target.exists():
                _unpack_whole(archive, target)
        lock.unlink(missing_ok=True)
    except (DataError, OSError, MemoryError, *_DAMAGE) as error:
        raise DataError(f"{archive} cannot be unpacked: {_reason(error, target)}") from error


def _reason(error: Exception, target: Path) -> str:
    if isinstance(error, DataError):
        return str(error)
    if isinstance(error, MemoryError):
        return "it needs more memory than there is. If you trust it, unpack it yourself"
    # gzip and bz2 report damage as an OSError without a number.
    if not isinstance(error, OSError) or error.errno is None:
        return f"it is damaged or cut short ({error}). Delete it and download it again"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk that holds {target.parent} is full. Free some space and run again"
    return str(error)


def _unpack_whole(archive: Path, target: Path) -> None:
    # Named by machine, because on some shared disks a lock holds for one machine only.
    partial = target.with_name(f".{target.name}.{platform.node()}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir()
        _extract(archive, _Writer(partial))
        try:
            partial.rename(target)
        except OSError:
            if not target.exists():
                raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


class _Writer:
    """Makes only folders and plain files, so that no later member can be led elsewhere."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._free = shutil.disk_usage(root).free
        self._members = 0
        self._bytes = 0
        self._links: list[tuple[str, str]] = []

    def expect(self, members: int, size: int) -> None:
        self._members += members
        self._bytes += size
        if self._members > MAX_MEMBERS or self._bytes > MAX_BYTES:
            raise DataError(
                f"it holds more than the limit of {MAX_MEMBERS:,} files or {MAX_BYTES // 10**9} GB."
                " If you trust it, unpack it yourself"
            )
        if self._bytes > self._free:
            raise DataError(
                f"it needs at least {self._bytes / 1e9:.1f} GB, and the disk that holds "
                f"{self._root.parent} has {self._free / 1e9:.1f} GB. Free some space and run again"
            )

    def folder(self, name: str) -> None:
        self._path(name).mkdir(parents=True, exist_ok=True)

    def file(self, name: str, content: IO[bytes]) -> None:
        with content, self._new_path(name).open("wb") as file:
            shutil.copyfileobj(content, file, _CHUNK)

    def link(self, name: str, to: str) -> None:
        self._links.append((name, to))

    def finish(self) -> None:
        for name, to in self._links:
            if _escapes(to) or not self._path(to).is_file():
                raise DataError(f"its member {name!r} is a link to no file of the archive")
            os.link(self._path(to), self._new_path(name))

    def _path(self, name: str) -> Path:
        if _escapes(name):
            raise DataError(f"its member {name!r} reaches outside the folder")
        return self._root / _plain(name)

    def _new_path(self, name: str) -> Path:
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _plain(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _escapes(name: str) -> bool:
    plain = _plain(name)
    return plain.partition("/")[0] in ("", "..") or plain[1:3] == ":/"


def _beside(name: str, to: str) -> str:
    return posixpath.join(posixpath.dirname(name), to)


def _extract(archive: Path, writer: _Writer) -> None:
    with archive.open("rb") as file:
        head = file.read(32)
    if head.startswith(b"version https://git-lfs"):
        raise DataError("it is a Git LFS pointer. Fetch the archive itself with: git lfs pull")
    if head.startswith(b"PK"):
        _extract_zip(archive, writer)
    else:
        _extract_tar(archive, writer)
    writer.finish()


def _extract_zip(archive: Path, writer: _Writer) -> None:
    stated = _zip64_members(archive)
    writer.expect(stated, 0)
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = zipped.infolist()
            writer.expect(len(members) - stated, sum(member.file_size for member in members))
            for member in members:
                name = member.filename
                if member.flag_bits & 1:
                    raise DataError("it needs a password. Unpack it yourself")
                if name.endswith(("/", "\\")):
                    writer.folder(name)
                elif stat.S_ISLNK(member.external_attr >> 16):
                    with zipped.open(member) as link:
                        writer.link(name, _beside(name, os.fsdecode(link.read(_LONGEST_LINK))))
                else:
                    writer.file(name, zipped.open(member))
    except NotImplementedError as error:
        raise DataError(f"Python cannot read this zip ({error}). Unpack it yourself") from error


def _zip64_members(archive: Path) -> int:
    """As a large zip's last record counts them. zipfile tells only once it has listed them all."""
    with archive.open("rb") as file:
        file.seek(max(0, archive.stat().st_size - 2**17))
        counts = _ZIP64_END.findall(file.read())
    return int.from_bytes(counts[-1], "little") if counts else 0


class _Member(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read a header of any size into memory."""
        if self.type in _TAR_HEADERS and self.size > _LONGEST_TAR_HEADER:
            raise DataError(f"it is damaged: a member's header has {self.size:,} bytes")
        return super()._proc_member(tar)  # type: ignore[misc, no-any-return]


def _open_tar(archive: Path) -> tarfile.TarFile:
    try:
        return tarfile.open(archive, tarinfo=_Member)
    except tarfile.TarError as error:
        raise DataError(
            "it is damaged, or not a zip or tar file. Delete it and download it again"
        ) from error


def _extract_tar(archive: Path, writer: _Writer) -> None:
    with _open_tar(archive) as tar:
        while member := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep every one.
            writer.expect(1, member.size)
            if member.isdir():
                writer.folder(member.name)
            elif member.issym():
                writer.link(member.name, _beside(member.name, member.linkname))
            elif member.islnk():
                writer.link(member.name, member.linkname)
            elif member.isfile() and (content := tar.extractfile(member)):
                writer.file(member.name, content)
            else:
                raise DataError(f"its member {member.name!r} is neither a file nor a folder")
        _check_end(tar)


def _check_end(tar: tarfile.TarFile) -> None:
    """tarfile takes a damaged or missing header for the end, and never reaches gzip's checksum."""
    stream = tar.fileobj
    if stream.tell() != tar.offset + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("it has no end mark")
    while rest := stream.read(_CHUNK):
        if rest.strip(b"\0"):
            raise tarfile.ReadError("a member's header cannot be read")
