FROM _kube_charges;
