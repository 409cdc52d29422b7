"""The operating system's reasons for refusing a file, which Python gives in English only."""

import errno

from karar.messages.wording import phrase

_REASONS = {
    errno.ENOENT: phrase("No such file or directory"),
    errno.EACCES: phrase("Permission denied"),
    errno.EISDIR: phrase("Is a directory"),
    errno.ENOTDIR: phrase("Not a directory"),
    errno.ENOSPC: phrase("No space left on device"),
    errno.EROFS: phrase("Read-only file system"),
}


def system_reason(error: OSError) -> str:
    if error.errno in _REASONS:
        return _REASONS[error.errno].filled({})
    return error.strerror or str(error)
