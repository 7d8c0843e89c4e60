"""Makes workbench.png: a case as the workbench shows it. It needs Chromium and the `test` extra.

python docs/workbench_picture.py cases/exfiltration.yaml
"""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

words = [sys.executable, "-m", "safetycase", "serve", "--no-browser", sys.argv[1]]
with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
    try:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1060})
        page.goto(server.stdout.readline().strip())
        page.screenshot(path=Path(__file__).with_name("workbench.png"))
    finally:
        server.terminate()
