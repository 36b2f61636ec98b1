<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="stormgpu.tiny.kube" time="20.016" tests="11" failures="0" errors="0">
    <properties>
      <property name="run" value="20261225-100759-9be04a" />
      <property name="seed" value="0" />
      <property name="ended" value="finished" />
      <property name="simulated_nodes" value="True" />
    </properties>
    <testcase classname="stormgpu.tiny.kube" name="capture_complete">
      <system-out>capture_complete: 0, limit 0, 133 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="faults_landed">
      <system-out>faults_landed: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="lab_healthy">
      <system-out>lab_healthy: 0, limit 0, 2 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="load_delivered">
      <system-out>load_delivered: 0, limit 0, 6 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="gpu_overcommit">
      <system-out>gpu_overcommit: 0, limit 0, 7 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="jobs_accounted">
      <system-out>jobs_accounted: 0, limit 0, 6 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="no_leaks">
      <system-out>no_leaks: 0, limit 0, 7 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="no_stuck_jobs">
      <system-out>no_stuck_jobs: 0, limit 0, 6 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="quota_respected">
      <system-out>quota_respected: 0, limit 0, 4 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="queue_wait">
      <system-out>queue_wait max: 5.896 s, limit &lt;= 45 s, 6 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.tiny.kube" name="failover_time">
      <system-out>failover_time max: 5.867 s, limit &lt;= 45 s, 1 examined</system-out>
    </testcase>
  </testsuite>
</testsuites>
