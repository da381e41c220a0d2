FORMAT, VERSION = "teachsim-proof", 1


def check_bytes(data: bytes) -> str:
    raise NotImplementedError
