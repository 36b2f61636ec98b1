FROM _against_limits('_kube_charges', '_resource_quotas', 'ResourceQuota');
