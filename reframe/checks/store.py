"""An object store keeps, replaces, lists and removes a dataset. A site with DAOS runs this first:

sheaf-sweep nightly --system daos -n '^Store%'
"""

from reframe.core.builtins import parameter

from workflows.nightly.bases import RoundTrip, register, tonight


class Store(RoundTrip):
    descr = "With each mapping, several ranks write a dataset, which is read back, replaced, listed and removed"
    step = "store"
    target = parameter(tonight().plan.stores)


register(Store, tonight().plan.stores)
