"""Files that a suite gives by URL and checksum."""

import hashlib
import logging
import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from banditbench.api.errors import InputError
from banditbench.model.section import Section
from banditbench.system import cache

_FOLDER_VARIABLE = "BANDITBENCH_DATA_DIR"
_PATIENCE = 4, 30  # seconds to connect, and between two parts of the file


class Download(Section):
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return PurePosixPath(unquote(urlsplit(self.url).path)).name

    def file(self) -> Path:
        """From the folder that the user names, or the cache, or else the network."""
        if not re.match(r"https?://[^/\[\s]", self.url):
            raise InputError(f"url: should start with https:// or http:// and a host, not {self.url!r:.60}")
        if not re.fullmatch("[0-9a-f]{64}", checksum := self.sha256.strip().lower()):
            raise InputError("sha256: should be 64 hexadecimal digits, as `sha256sum` prints them")
        return self._in_users_folder(checksum) or self._fetched(checksum)

    def _in_users_folder(self, checksum: str) -> Path | None:
        if not (folder := os.environ.get(_FOLDER_VARIABLE)):
            return None
        if not (root := Path(folder).expanduser()).is_dir():
            raise InputError(f"{_FOLDER_VARIABLE}: {folder} is no folder")
        namesakes = sorted(each for each in root.rglob("*") if each.name == self.name and each.is_file())
        for path in namesakes:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == checksum:
                    return path
        if namesakes:
            raise InputError(
                f"{namesakes[0]} has another sha256 than the suite states; save {self.url} again, unchanged"
            )
        return None

    def _fetched(self, checksum: str) -> Path:
        import pooch

        pooch.get_logger().setLevel(logging.WARNING)
        ending = re.sub(r"[^.a-z0-9]", "", PurePosixPath(self.name).suffix.lower())
        folder, downloader = cache.directory() / cache.Section.DATA, pooch.HTTPDownloader(timeout=_PATIENCE)
        try:
            return Path(pooch.retrieve(self.url, checksum, checksum[:32] + ending, folder, downloader=downloader))
        except OSError as error:
            response = getattr(error, "response", None)
            cause = f"the server answered {response.status_code}" if response is not None else error.strerror
            raise InputError(
                f"cannot fetch {self.url}: {cause or 'there is no connection'}. Get it in another way, and set "
                f"{_FOLDER_VARIABLE} to a folder that holds it"
            ) from None
        except ValueError:
            raise InputError(f"{self.url} has another sha256 than the suite states, so it is not used") from None
