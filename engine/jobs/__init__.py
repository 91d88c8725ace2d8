"""Who runs the tasks: the local runner and the cluster adapter."""
