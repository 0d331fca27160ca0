import sys

# SGLang renders /metrics in a helper process, which it gives too little time to import torch.
if not any("prometheus_client" in word for word in sys.orig_argv):
    import cpu_imports  # noqa: F401
