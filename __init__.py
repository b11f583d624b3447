"""The extension's entry point. The add-on itself is `collide_addon`."""


def register() -> None:
    # Imported here, since tools such as pytest load this file without a package around it.
    from . import collide_addon

    collide_addon.register()


def unregister() -> None:
    from . import collide_addon

    collide_addon.unregister()
