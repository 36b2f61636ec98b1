<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="stormgpu.volcano.volcano" time="32.032" tests="16" failures="0" errors="0">
    <properties>
      <property name="run" value="20261225-100826-60f169" />
      <property name="seed" value="0" />
      <property name="ended" value="finished" />
      <property name="simulated_nodes" value="True" />
    </properties>
    <testcase classname="stormgpu.volcano.volcano" name="capture_complete">
      <system-out>capture_complete: 0, limit 0, 337 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="faults_landed">
      <system-out>faults_landed: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="lab_healthy">
      <system-out>lab_healthy: 0, limit 0, 2 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="load_delivered">
      <system-out>load_delivered: 0, limit 0, 5 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="eviction_completes">
      <system-out>eviction_completes: 0, limit 0, 2 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="gang_all_or_nothing">
      <system-out>gang_all_or_nothing: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="gpu_overcommit">
      <system-out>gpu_overcommit: 0, limit 0, 8 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="jobs_accounted">
      <system-out>jobs_accounted: 0, limit 0, 5 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="no_leaks">
      <system-out>no_leaks: 0, limit 0, 8 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="no_pod_before_admission">
      <system-out>no_pod_before_admission: 0, limit 0, 4 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="no_preemption_loop">
      <system-out>no_preemption_loop: 0, limit 0, 2 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="no_stuck_jobs">
      <system-out>no_stuck_jobs: 0, limit 0, 5 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="preemption_justified">
      <system-out>preemption_justified: 0, limit 0, 2 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="quota_respected">
      <system-out>quota_respected: 0, limit 0, 8 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="single_leader">
      <system-out>single_leader: 0, limit 0, 59 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.volcano.volcano" name="failover_time">
      <system-out>failover_time max: 3.895 s, limit &lt;= 60 s, 1 examined</system-out>
    </testcase>
  </testsuite>
</testsuites>
