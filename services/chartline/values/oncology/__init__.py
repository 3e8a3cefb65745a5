"""Grammars for what notes say of a tumour and its treatment. Each reads the words of one detail."""
