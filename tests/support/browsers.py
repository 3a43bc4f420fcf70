"""Start the browsers that are installed, cut off from every address but the loopback's.

HLDA_CHROMIUM and HLDA_FIREFOX name programs that are not on the PATH.
"""

import os
import shutil

PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
_CHROMIUM_OFFLINE = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# The panel that opens after a download would take the next test's keys.
_FIREFOX_QUIET = {
    "browser.download.alwaysOpenPanel": False,
    "browser.download.panel.shown": True,
    "focusmanager.testmode": True,
    "ui.prefersReducedMotion": 1,
}


def find(name):
    programs = [os.environ.get(f"HLDA_{name.upper()}", ""), *PROGRAMS[name]]
    return next(filter(None, map(shutil.which, programs)), None)


def launch(playwright, name, **options):
    options["executable_path"] = find(name)
    if name == "chromium":
        return playwright.chromium.launch(args=_CHROMIUM_OFFLINE, **options)
    # This channel drives an ordinary Firefox, through WebDriver BiDi.
    return playwright.firefox.launch(
        channel="moz-firefox",
        firefox_user_prefs=_FIREFOX_OFFLINE | _FIREFOX_QUIET,
        **options,
    )
