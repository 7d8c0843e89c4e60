"""Makes report.png, the README's picture: a case's first page beside its first figure. It needs pdftoppm.

python docs/report_picture.py cases/exfiltration.yaml
"""

import io
import subprocess
import sys
from pathlib import Path

from PIL import Image

from safetycase import assess, render

PAGES, GAP = ("1", "4"), 16

pdf = render(assess(sys.argv[1], detail=True), "pdf")
commands = (["pdftoppm", "-png", "-r", "115", "-f", number, "-l", number, "-"] for number in PAGES)
pages = [Image.open(io.BytesIO(subprocess.check_output(command, input=pdf))) for command in commands]
width, height = pages[0].size
picture = Image.new("RGB", (len(pages) * (width + GAP) + GAP, height + 2 * GAP), "#d5d9e0")
for place, page in enumerate(pages):
    picture.paste(page, (GAP + place * (width + GAP), GAP))
picture.save(Path(__file__).with_name("report.png"), optimize=True)
