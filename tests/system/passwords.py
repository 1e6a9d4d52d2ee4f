"""A PAM service for the portal, whose passwords are in a file of the test's own."""

import contextlib
from pathlib import Path

import pytest

SERVICE = "drover-test"


class Passwords:
    """`keys` go in the site file, under `portal: {login: {...}}`."""

    def __init__(self, folder):
        libraries = ("usr/lib/*/pam_wrapper/pam_matrix.so", "usr/lib64/pam_wrapper/pam_matrix.so")
        module = next((path for where in libraries for path in Path("/").glob(where)), None)
        if not module:
            pytest.skip("pam_matrix, of libpam-wrapper, is not installed")
        self._file = folder / "passwords"
        self._file.touch(0o600)
        rule = f"required {module} passdb={self._file}"
        self._service = folder / SERVICE
        self._service.write_text(f"auth {rule}\naccount {rule}\n")
        self._service.chmod(0o644)
        self.keys = f"pam_service: {SERVICE}, pam_folder: {folder}"

    def set(self, passwords, closed=()):
        """From names to passwords. The accounts that are `closed` fail only the account check."""
        self._file.write_text("".join(
            f"{name}:{password}:{'other' if name in closed else SERVICE}\n"
            for name, password in passwords.items()
        ))

    @contextlib.contextmanager
    def expired(self):
        """Every password is too old, which ends the account lines as Debian's first one does."""
        usual = self._service.read_text()
        first = "account [new_authtok_reqd=done default=ignore] pam_debug.so acct=new_authtok_reqd"
        self._put_service(f"{first}\n{usual}")
        try:
            yield
        finally:
            self._put_service(usual)

    def _put_service(self, text):
        draft = self._service.with_suffix(".new")
        draft.write_text(text)
        draft.chmod(0o644)
        draft.replace(self._service)
