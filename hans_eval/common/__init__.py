"""What every layer needs: files, the terminal, threads, errors and advice, and splitting text."""
