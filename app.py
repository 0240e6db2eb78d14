"""The Gradio Space's entry point."""

from hans_eval import launch_app

if __name__ == "__main__":
    launch_app()
