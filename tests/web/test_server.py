import socket
import subprocess
import sys

SERVE = "from facemend.cli import main; main()"


def run(script, *arguments):
    command = [sys.executable, "-c", script, "serve", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_without_gradio_the_install_command_is_named():
    done = run(f"import sys; sys.modules['gradio'] = None; {SERVE}")
    assert done.returncode == 1
    assert 'pip install ".[web]"' in done.stderr


def test_a_port_in_use_is_a_one_line_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run(SERVE, "--port", str(port))
    assert done.returncode == 1
    assert done.stderr == f"error: cannot listen on port {port}: choose another with --port\n"
