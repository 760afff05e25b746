"""The kernels' doors: check the arguments, allocate, and call `_ext`."""
