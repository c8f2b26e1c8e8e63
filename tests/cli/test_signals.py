import ctypes
import signal
import time

import pytest

from fishtail.cli.signals import Stopped, raise_on_signal


@pytest.mark.parametrize("fails", [False, True])
def test_a_signal_inside_a_callback_from_c_still_stops_the_command(fails, capsys):
    callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Stopped, match="SIGTERM"), raise_on_signal():
        callback()
        if fails:
            raise RuntimeError("no compiled object yet")
        for _ in range(500):
            time.sleep(0.01)
    assert not capsys.readouterr().err
