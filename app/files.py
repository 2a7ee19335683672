"""Writing a file so that a full disk or a crash leaves the old one, and a reader never sees half."""

import os
import uuid
from pathlib import Path


def replace_file(path: Path, content: bytes, executable: bool = False) -> None:
    if path.exists() and not path.is_file():  # a device or a pipe
        path.write_bytes(content)
        return
    path = path.resolve()
    draft, mode = path.with_name(f".{uuid.uuid4().hex}"), 0o777 if executable else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
