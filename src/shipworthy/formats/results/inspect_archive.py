"""Inspect's `.eval` container: a ZIP of JSON entries, in current logs compressed by Zstandard."""

import sys
import zlib
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from shipworthy.formats.documents import Origin

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93
_MAX_ENTRY_BYTES = 1 << 30
DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error, zstd.ZstdError)


def read_entry(archive: ZipFile, name: str, origin: Origin) -> Any:
    entry = archive.getinfo(name)
    if entry.file_size > _MAX_ENTRY_BYTES:
        raise origin.refusal("unpacks to over 1 GiB, the limit for one sample")
    data = _unpack(archive, entry) if entry.compress_type == _ZSTANDARD else archive.read(entry)
    return origin.document(data.decode())


def _unpack(archive: ZipFile, entry: ZipInfo) -> bytes:
    """Inspect may write several frames, and `zipfile` at best reads the first."""
    packed = ZipInfo(entry.orig_filename)
    packed.header_offset, packed.flag_bits = entry.header_offset, entry.flag_bits
    packed.compress_size = packed.file_size = entry.compress_size
    with archive.open(packed) as frames, zstd.ZstdFile(frames) as file:
        data = file.read(entry.file_size)
    if zlib.crc32(data) != entry.CRC:
        raise BadZipFile
    return data
