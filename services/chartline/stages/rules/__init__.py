"""The named rules that back up the network, in a module for each thing that they speak on. `catalog` lists them all."""
