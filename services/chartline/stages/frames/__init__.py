"""Frames: records whose parts lie apart in a report, found as cliques of mentions (Wajsbürt and Tannier)."""
