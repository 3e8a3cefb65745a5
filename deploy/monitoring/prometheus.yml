# For Compose, where a service's name gives the address of each of its replicas.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: chartline
    dns_sd_configs:
      - {names: [segmentation, ner, dct, containment, coreference, frames, timeline], type: A, port: 9400}
  - job_name: triton
    dns_sd_configs:
      - {names: [triton, triton-gpu], type: A, port: 8002}
