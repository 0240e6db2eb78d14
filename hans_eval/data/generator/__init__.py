"""Fresh HANS-style pairs from a small grammar: `templates.txt` over the words of `lexicon.py`."""
