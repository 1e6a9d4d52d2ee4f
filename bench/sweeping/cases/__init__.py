"""Every table of cases, and what has none."""

from sweeping.cases import fleet, offline, own, pages, qcommands, rest, slurm, storage

TABLES = [offline.TABLE, slurm.TABLE, slurm.ACCOUNTING, qcommands.PBS, qcommands.SGE, own.TABLE,
          fleet.TABLE, rest.JOBS_TABLE, rest.SITE_TABLE, rest.FLEET_TABLE, pages.TABLE,
          storage.TABLE, storage.REST_TABLE, pages.STORAGE_TABLE]

JOINING = "it needs machines that join over TLS, which bench/scale has"
SERVICE = "drover up and drover down, which have cases, start and stop the portal too"
APP = "its time is that of the app, which is not Drover's"
ARCHIVED = "entries take a day or more to be archived"
TERMINAL = "it lasts as long as someone types"
LEFT_OUT = {
    "drover init": JOINING, "drover token": JOINING, "drover join": JOINING,
    "drover revoke": JOINING,
    "drover portal start": SERVICE, "drover portal stop": SERVICE,
    "drover demo": "it runs until it is stopped",
    "drover store move": "it needs PostgreSQL; it copies the records that a restore does",
    "drover store audit": ARCHIVED, "drover store notices": ARCHIVED,
    "drover app run": APP, "POST app-sessions": APP, "GET app-sessions/{id}": APP,
    "POST app-sessions/{id}/ticket": APP, "GET app-sessions/{id}/screen": APP,
    "PAGE /apps/sessions/{id}": APP,
    "qlogin": TERMINAL, "GET terminal": TERMINAL, "PAGE /terminal": TERMINAL,
    "drover restage": "it needs a transfer that has failed, and its time is that of the transfer",
    "POST jobs/{job}/restage": "as for drover restage",
    "POST session": "each page logs in with it",
    "DELETE session": "it would end the token with which the other cases call",
}
