"""Speed and memory against their targets: python -m benchmarks.speed --help"""
