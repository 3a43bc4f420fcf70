from hlda._kernels.placing import Ranker

__all__ = ["Ranker"]
