"""Model bundles, windowing, and the back ends that run a bundle's graphs."""
