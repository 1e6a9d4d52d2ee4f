"""A PAM service for the portal, whose passwords are in a file of the test's own."""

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
        (folder / SERVICE).write_text(f"auth {rule}\naccount {rule}\n")
        (folder / SERVICE).chmod(0o644)
        self.keys = f"pam_service: {SERVICE}, pam_folder: {folder}"

    def set(self, passwords, closed=()):
        """From names to passwords. The accounts that are `closed` fail only the account check."""
        self._file.write_text("".join(
            f"{name}:{password}:{'other' if name in closed else SERVICE}\n"
            for name, password in passwords.items()
        ))
