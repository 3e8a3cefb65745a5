"""Two fictional patients, one in each language."""

from pathlib import Path

DEMO_NOTES = Path(__file__).with_name("notes.jsonl")
DEMO_PATIENTS = ("demo-en", "demo-fr")
