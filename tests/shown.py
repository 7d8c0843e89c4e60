from safetycase.monitors.showing import Numbered, as_shown


def shown_whole(transcript, channels):
    """Return what a monitor of these channels is given of a finished episode."""
    return Numbered(tuple(filter(None, (as_shown(turn, channels) for turn in transcript.turns))))
