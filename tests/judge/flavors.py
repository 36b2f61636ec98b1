"""Stories of Kueue with more than one flavor."""

from tests.judge.history import GPU, Thing


def flavor(k, name, **spec):
    return Thing(k, 0, "ResourceFlavor", None, name, spec=spec)


def group(resource=GPU, **nominal):
    """A resource group, from the nominal quota in each flavor."""
    flavors = [{"name": name, "resources": [{"name": resource, "nominalQuota": n}]} for name, n in nominal.items()]
    return {"flavors": flavors}


def queue_of(k, tenant, *groups, **options):
    return k.queue(tenant, 0, **options).patch(0, spec={"resourceGroups": list(groups)})
